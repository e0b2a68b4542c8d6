import './tags.css';
import type { JSX } from 'preact';

export function Tags({ tags }: { readonly tags: readonly string[] }): JSX.Element | null {
  if (tags.length === 0) return null;
  return (
    <ul class="tags">
      {[...new Set(tags)].map((tag) => (
        <li key={tag}>{tag}</li>
      ))}
    </ul>
  );
}

/** As `key=value`, or `key` alone for an empty value. */
export function pairsOf(map: Readonly<Record<string, string>>): string[] {
  return Object.entries(map).map(([key, value]) => (value ? `${key}=${value}` : key));
}
