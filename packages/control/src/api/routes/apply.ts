import type { Route } from '../route.ts';

export const applyRoutes: readonly Route[] = [];
