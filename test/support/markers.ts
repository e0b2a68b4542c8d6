/** Distinct secrets to plant, and a search for them in everything that was said. */
export class Markers {
  readonly #secrets = new Map<string, string>();
  readonly #heard: [where: string, text: string][] = [];

  /** The same for the same kind. */
  of(kind: string) {
    return this.add(kind, this.#secrets.get(kind) ?? `zq${crypto.randomUUID().replaceAll('-', '').slice(0, 18)}`);
  }

  add(kind: string, secret: string) {
    this.#secrets.set(kind, secret);
    return secret;
  }

  hear(where: string, text: string) {
    this.#heard.push([where, text]);
  }

  kindsIn(text: string) {
    return [...this.#secrets]
      .filter(([, secret]) => spellingsOf(secret).some((spelling) => text.includes(spelling)))
      .map(([kind]) => kind);
  }

  leaks() {
    return [
      ...new Set(this.#heard.flatMap(([where, text]) => this.kindsIn(text).map((kind) => `${kind} in ${where}`))),
    ];
  }
}

/** Base64 spells a text in three ways, by where it starts in the whole. */
function spellingsOf(secret: string) {
  const encoded = [0, 1, 2].map((skipped) => btoa(secret.slice(skipped)).slice(0, -4));
  return [secret, ...encoded];
}
