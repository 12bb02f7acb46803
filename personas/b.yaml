name: B
description: Takes the main flows to their end with brief answers
mindset: sequential
strategy: core
input: short
