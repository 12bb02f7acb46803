name: F
description: Hops from field to field and writes at length
mindset: divergent
strategy: input
input: long
