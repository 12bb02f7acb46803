const cart = { lines: [] };

function showTotal() {
  return cart.lines.reduce((sum, line) => sum + line);
}

setTimeout(showTotal);
setTimeout(() => cart.owner.name);
Promise.resolve("{").then((text) => JSON.parse(text));
