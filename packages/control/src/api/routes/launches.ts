import type { Route } from '../route.ts';

export const launchRoutes: readonly Route[] = [];
