// The shapes that the API sends. Money is in cents.

interface Product {
  id: number;
  name: string;
  category: string;
  cents: number;
  stock: number;
  tags: string[];
  shape: string;
  summary: string;
  core: boolean;
}
interface Review {
  author: string;
  rating: number;
  text: string;
}
interface Line {
  id: number;
  name: string;
  shape: string;
  cents: number;
  quantity: number;
}
interface Cart {
  lines: Line[];
  coupon: string | null;
  subtotal: number;
  discount: number;
  total: number;
}
interface Card {
  last4: string;
}
interface Checkout {
  cart: Cart;
  charge: number;
  saved: {
    address: Record<string, string> | null;
    delivery: { method: string; date: string } | null;
    card: Card | null;
  };
}
interface Order {
  id: number;
  delivered: boolean;
  lines: Line[];
  total: number;
  destination: string;
}
interface Account {
  name: string;
  phone: string;
  notifications: string[];
  lists: string[];
}

type Child = Node | string | false | null | undefined;
type Values = Record<string, string>;

/** Builds a page, or returns the path to redirect to. */
type View = (visit: { id: string; query: URLSearchParams }) => Node | string | Promise<Node | string>;
