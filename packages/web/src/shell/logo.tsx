import type { JSX } from 'preact';

export function Logo(): JSX.Element {
  return <img src={document.querySelector<HTMLLinkElement>('link[rel="icon"]')?.href} alt="" width="26" height="26" />;
}
