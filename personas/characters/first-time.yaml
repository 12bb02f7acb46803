# Try it: throng demo --persona first-time
name: Nadia Okafor
title: First-time visitor
experience: Has never seen this shop
technical_comfort: low
context: |
  A friend sent Nadia the link. She wants a present, and has one question before she trusts the shop.
voice: |
  Careful and a little unsure. "I hope I have not pressed the wrong thing."
goals:
  - Buy a present without help

scenarios:
  - name: Pick a present
    description: Add the "Harbour Mug" to the cart  # Values in quotes are looked for, typed or chosen.
    success: The mug is in the cart                 # For a model to judge.
    check:                                          # For a machine: any of url, text and request.
      request: POST /api/cart*
  - name: Ask a question
    description: Contact the shop with the message "Do you wrap presents?"
    success: The shop says that it has the message
    check:
      request: POST /api/messages*

evaluation_criteria:
  - name: Getting started
    weight: critical
    question: Could I do what I came for without being shown?
    scenarios: Pick a present
  - name: Getting help
    weight: high
    question: Could I reach a person?
    scenarios: Ask a question
  - name: Reliability
    weight: medium
    question: Did everything that I tried work?
    checks: no-bugs

critical_bug_protocol:
  stop_on: page_fails_to_render, data_loss
