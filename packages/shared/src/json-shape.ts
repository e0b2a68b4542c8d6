/** How deep a JSON text goes and about how many values it has, found without the memory that parsing would take. */
export function shapeOfJson(text: string): { depth: number; values: number } {
  let [open, depth, values, isInString] = [0, 0, 1, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') isInString = !isInString;
    else if (isInString) at += Number(character === '\\');
    else if (character === ',') values++;
    else if (character === ']' || character === '}') open--;
    else if (character === '[' || character === '{') {
      depth = Math.max(depth, ++open);
      values++;
    }
  }
  return { depth, values };
}
