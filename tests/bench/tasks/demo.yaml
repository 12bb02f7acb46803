name: Shopper
scenarios:
  - name: Search
    description: Search for "Iron Kettle"
    check: {url: /search*, text: Iron Kettle}
  - name: Order
    description: Add the "Iron Kettle" to the cart, check out and place the order
    check: {request: POST /api/orders, text: Iron Kettle}
  - name: Ask
    description: Contact the shop with the message "Do you wrap presents?"
    check: {request: POST /api/messages}
  - name: Review
    description: Write a review of the "Camp Mug" that says "Keeps my tea warm."
    check: {url: /products/*, text: [Camp Mug, Keeps my tea warm.]}
  - name: Wish list
    description: In the account, create a wish list named "Balcony"
    check: {url: /account/lists, text: Balcony}
  - name: Rename
    description: Change the display name in the account to "Robin Hale"
    check: {request: PUT /api/account*, text: Robin Hale}
