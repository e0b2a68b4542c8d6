import type { Route } from '../route.ts';

export const variableRoutes: readonly Route[] = [];
