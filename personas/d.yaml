name: D
description: Darts between the main flows and gets the input wrong
mindset: divergent
strategy: core
input: invalid
