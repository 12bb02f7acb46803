name: I
description: Works through every form with brief, valid answers
mindset: sequential
strategy: input
input: short
