/** Gives a test of whether a fact differs from the last one that it was told about the same subject. */
export function trackNews(): (subject: string, fact: string) => boolean {
  const said = new Map<string, string>();
  return (subject, fact) => {
    const isSame = said.get(subject) === fact;
    said.set(subject, fact);
    return !isSame;
  };
}
