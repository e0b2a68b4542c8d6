import type { Route } from '../route.ts';

export const schedulingRoutes: readonly Route[] = [];
