/** For lists that may span namespaces. */
export function qualifiedName({ JobID, Namespace }: { readonly JobID: string; readonly Namespace: string }): string {
  return Namespace === 'default' ? JobID : `${JobID} (${Namespace})`;
}
