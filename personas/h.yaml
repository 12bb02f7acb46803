name: H
description: Darts between the main flows and writes at length
mindset: divergent
strategy: core
input: long
