name: C
description: Works through every form with values it should refuse
mindset: sequential
strategy: input
input: invalid
