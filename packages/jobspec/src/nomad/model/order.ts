// Nomad's JSON lists static ports first and sorts headers by name. A manifest may have them in any order, which then
// travels in a list of names beside them, so that submitting the JSON again replaces no container.

/** The names, if they are not in the order that Nomad's JSON gives by itself. */
export function unusualOrder(names: readonly string[], usual: readonly string[]): readonly string[] | undefined {
  return names.every((name, index) => name === usual[index]) ? undefined : names;
}

/** Items that `order` does not name follow the others, as they came. */
export function inOrder<Item>(
  items: readonly Item[],
  order: readonly string[],
  nameOf: (item: Item) => string,
): Item[] {
  const ranks = new Map(order.map((name, index) => [name, index]));
  const rankOf = (item: Item): number => ranks.get(nameOf(item)) ?? order.length;
  return items.toSorted((a, b) => rankOf(a) - rankOf(b));
}
