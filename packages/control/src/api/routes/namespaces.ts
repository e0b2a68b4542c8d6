import type { Route } from '../route.ts';

export const namespaceRoutes: readonly Route[] = [];
