const secretPart =
  /pas+w|passphrase|secret|token|credential|authorization|cookie|signature|(api|access|private|auth|ssh)key/;
const secretWord = /(^|_)(pass|pwd?|psk|keys?|salt|sig)(_|$)|(^|_)auth$/;

/** Goes by the words in a name, so `apiKey` and `DB_PASS` count, and `KEYBOARD` and `BYPASS` do not. */
export function isSecretName(name: string): boolean {
  const words =
    name
      .replace(/([a-z])([A-Z])/g, '$1_$2')
      .toLowerCase()
      .match(/[a-z]+/g)
      ?.join('_') ?? '';
  return secretPart.test(words) || secretWord.test(words);
}

/** Such as `--password`, after which the next argument is a secret. */
export function isSecretFlag(argument: string): boolean {
  return /^-[\w.-]+$/.test(argument) && isSecretName(argument);
}

/** Hides what any text may carry: `user:password@` in a URL, and the value in `--token=x` or `?api_key=x`. */
export function hideCredentials(text: string, mask: (secret: string) => string): string {
  return text
    .replace(/(?<=:\/\/)[^\s"]{1,512}(?=@)/g, (user) => (/^[^/:]*(:\d+)?\//.test(user) ? user : mask(user)))
    .replace(
      /(?<![\w.-])([\w.-]+)=(?:"([^"\n]*)"|'([^'\n]*)'|)/g,
      (whole, name: string, double?: string, single?: string) => {
        const value = double ?? single;
        return value && isSecretName(name) ? `${name}=${whole.at(-1)}${mask(value)}${whole.at(-1)}` : whole;
      },
    )
    .replace(/[^\s"'&;]+/g, (word) => hideAssigned(word, mask));
}

function hideAssigned(word: string, mask: (secret: string) => string): string {
  const start = endOfSecretName(word, /(?<![\w.-])([\w.-]+)=(?=.)/g);
  return start === undefined ? word : word.slice(0, start) + mask(word.slice(start));
}

/** Where the first match ends whose first group is a secret's name. */
export function endOfSecretName(text: string, pattern: RegExp): number | undefined {
  for (const { 0: whole, 1: name = '', index } of text.matchAll(pattern)) {
    if (isSecretName(name)) return index + whole.length;
  }
  return undefined;
}
