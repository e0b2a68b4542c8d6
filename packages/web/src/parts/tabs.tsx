import type { JSX } from 'preact';
import { useLocation } from 'preact-iso';
import type { Link } from './page.tsx';

interface TabsProps {
  /** Without `isCurrent`, the tab whose link is the page's URL is the current one. */
  readonly tabs: readonly (Link & { readonly isCurrent?: boolean })[];
  readonly label?: string;
}

export function Tabs({ tabs, label = 'Views' }: TabsProps): JSX.Element {
  const { path } = useLocation();
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ label, href, isCurrent = href === path }) => (
        <a key={href} href={href} aria-current={isCurrent ? 'page' : undefined}>
          {label}
        </a>
      ))}
    </nav>
  );
}
