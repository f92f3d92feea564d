/** What an order costs, in cents. */
export const total = (items) => items.reduce((sum, cents) => sum + cents, 0);
// TODO: percentOff
