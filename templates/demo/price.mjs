/** What an order costs, in cents, after a discount in percent. */
export function price(cents, discount = 0) {
  return cents - discount;
}
