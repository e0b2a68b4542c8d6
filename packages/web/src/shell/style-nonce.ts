/**
 * The editor and the terminal add style elements, and the terminal has no setting for a nonce. So each one that a script
 * creates gets the page's. One that comes from markup does not, and stays blocked.
 */
export function allowLibraryStyles(): void {
  const nonce = document.querySelector<HTMLElement>('meta[name="style-nonce"]')?.nonce ?? '';
  const create = document.createElement.bind(document);
  document.createElement = (name: string, options?: ElementCreationOptions): HTMLElement => {
    const element = create(name, options);
    if (element instanceof HTMLStyleElement) element.nonce = nonce;
    return element;
  };
}
