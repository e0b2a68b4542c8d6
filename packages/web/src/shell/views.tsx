import type { ComponentType, JSX } from 'preact';
import { useEffect, useErrorBoundary, useState } from 'preact/hooks';
import { Route, Router, useLocation } from 'preact-iso';
import { Empty } from '../parts/empty.tsx';
import { Loading } from '../parts/loaded.tsx';
import { Page } from '../parts/page.tsx';
import { paths } from '../parts/paths.ts';

/** Its props are the parameters in its path. */
type View = ComponentType<Record<string, unknown>>;

const editor = lazy(() => import('../editor/page.tsx'));
const views: Readonly<Record<string, View>> = {
  '/ui': lazy(() => import('../overview/page.tsx')),
  '/ui/jobs': lazy(() => import('../jobs/list.tsx')),
  '/ui/jobs/:namespace/:job/:tab?': lazy(() => import('../jobs/page.tsx')),
  '/ui/run': editor,
  '/ui/edit/:namespace/:job': editor,
  '/ui/allocations/:id/:tab?': lazy(() => import('../allocations/page.tsx')),
  '/ui/nodes': lazy(() => import('../nodes/list.tsx')),
  '/ui/nodes/:id': lazy(() => import('../nodes/page.tsx')),
  '/ui/pools/:name?': lazy(() => import('../pools/page.tsx')),
  '/ui/servers': lazy(() => import('../servers/page.tsx')),
  '/ui/services/:namespace?/:name?': lazy(() => import('../services/page.tsx')),
  '/ui/variables': lazy(() => import('../variables/page.tsx')),
};

/** The view that the URL names. One that throws leaves the navigation working. */
export function Views({ onArrival }: { readonly onArrival: () => void }): JSX.Element {
  const { url } = useLocation();
  const [error, recover] = useErrorBoundary((thrown) => (thrown instanceof URIError ? undefined : reportError(thrown)));
  useEffect(() => error && recover(), [url]);
  if (error instanceof URIError) return <NotFound />;
  if (error) return <Broken why={`This is a bug in Roost: ${error}`} />;
  const routes = Object.entries(views).map(([path, view]) => <Route key={path} path={path} component={view} />);
  return <Router onRouteChange={onArrival}>{[...routes, <Route key="" default component={NotFound} />]}</Router>;
}

/** Unlike the router's own, this one says so when a view cannot be fetched. */
function lazy(load: () => Promise<{ readonly default: unknown }>): View {
  let Loaded: View | undefined;
  return ({ params }) => {
    const [outcome, setOutcome] = useState<'loaded' | 'failed'>();
    useEffect(() => {
      if (Loaded) return;
      void load()
        .then((module) => {
          Loaded = module.default as View;
          setOutcome('loaded');
        })
        .catch(() => setOutcome('failed'));
    }, []);
    const { tab, ...subject } = params as Record<string, string | undefined>;
    // The key keeps what was typed or measured for one job or node from showing up under the next.
    if (Loaded) return <Loaded key={JSON.stringify(subject)} {...subject} tab={tab} />;
    return outcome === 'failed' ? <Broken why="The server is out of reach, or has been upgraded." /> : <Loading />;
  };
}

function NotFound(): JSX.Element {
  return (
    <Page title="Page not found">
      <Empty>
        There is nothing at <code>{location.pathname}</code>. Go to the <a href={paths.overview()}>overview</a>.
      </Empty>
    </Page>
  );
}

function Broken({ why }: { readonly why: string }): JSX.Element {
  return (
    <Page title="This view cannot be shown">
      <Empty>
        <p>{why}</p>
        <button type="button" onClick={() => location.reload()}>
          Reload
        </button>
      </Empty>
    </Page>
  );
}
