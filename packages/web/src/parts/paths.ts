/** Every view's URL. */
export const paths = {
  overview: (): string => '/ui/',
  jobs: (): string => at('jobs'),
  job: (namespace: string, job: string, tab?: string): string => at('jobs', namespace, job, tab),
  run: (): string => at('run'),
  edit: (namespace: string, job: string): string => at('edit', namespace, job),
  allocation: (id: string, tab?: string): string => at('allocations', id, tab),
  nodes: (): string => at('nodes'),
  node: (id: string): string => at('nodes', id),
  pools: (): string => at('pools'),
  pool: (name: string): string => at('pools', name),
  servers: (): string => at('servers'),
  services: (): string => at('services'),
  service: (namespace: string, name: string): string => at('services', namespace, name),
  variables: (): string => at('variables'),
};

function at(...segments: readonly (string | undefined)[]): string {
  return `/ui/${segments.flatMap((segment) => (segment ? [encodeURIComponent(segment)] : [])).join('/')}`;
}
