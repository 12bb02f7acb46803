# Try it: throng demo --persona expert
name: Ruben Falk
title: Hurried expert
experience: Orders for an office every week
technical_comfort: high
context: |
  Ruben has five minutes between two meetings, and knows what he wants.
voice: |
  Impatient and exact. "Do not make me browse."
goals:
  - Place an order in as few steps as possible

scenarios:
  - name: Look something up
    description: Search for "Iron Kettle"
    success: The kettle is among the results
    check:
      url: /search*
      text: Iron Kettle
  - name: Order it
    description: Add the "Iron Kettle" to the cart, check out and place the order
    success: The shop confirms the order
    check:
      request: POST /api/orders

evaluation_criteria:
  - name: Speed
    weight: critical
    question: Did I get through without detours?
    scenarios: Order it
  - name: Search
    weight: high
    question: Does search find what I name?
    scenarios: Look something up
  - name: Reliability
    weight: high
    question: Did anything break?
    checks: no-bugs

known_routes:
  Cart: /cart

critical_bug_protocol:
  stop_on: data_loss
  continue_on: layout
