import type { Route } from '../route.ts';

export const frontendRoutes: readonly Route[] = [];
