import type { ComponentChildren, JSX } from 'preact';
import { useEffect } from 'preact/hooks';

export interface Link {
  readonly label: string;
  readonly href: string;
}

interface SectionProps {
  readonly title: string;
  readonly actions?: ComponentChildren;
  readonly children?: ComponentChildren;
}

interface PageProps extends SectionProps {
  /** The pages above this one. */
  readonly crumbs?: readonly Link[];
  /** Shown beside the title. */
  readonly status?: ComponentChildren;
}

export function Page({ title, crumbs, status, actions, children }: PageProps): JSX.Element {
  useEffect(() => {
    document.title = `${title} · Roost`;
  }, [title]);
  return (
    <div class="page">
      <div>
        {crumbs && (
          <nav class="crumbs" aria-label="Breadcrumbs">
            {crumbs.map(({ label, href }) => (
              <a key={href} href={href}>
                {label}
              </a>
            ))}
          </nav>
        )}
        <div class="heading">
          <h1>{title}</h1>
          {status}
          {actions && <div class="actions">{actions}</div>}
        </div>
      </div>
      {children}
    </div>
  );
}

export function Section({ title, actions, children }: SectionProps): JSX.Element {
  return (
    <section class="section card">
      <div class="heading">
        <h2>{title}</h2>
        {actions && <div class="actions">{actions}</div>}
      </div>
      {children}
    </section>
  );
}
