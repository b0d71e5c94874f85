/** A link is made on a subscription or on a transaction, and the id says which. */
export function isTransactionId(id: string): boolean {
  return id.startsWith('txn_');
}
