import * as v from 'valibot';
import { type Data, portNumber, stringMap } from './data.ts';

const protocolSchema = v.picklist(['tcp', 'udp']);

/** A stable address in front of the ready allocations of whichever groups have its labels: a Kubernetes Service. */
export const frontendSchema = v.object({
  namespace: v.string(),
  name: v.string(),
  selector: stringMap,
  ports: v.array(
    v.object({
      /** May be empty when there is only one. */
      name: v.string(),
      protocol: protocolSchema,
      port: portNumber,
      /** The label of one of the group's ports, or the number that one has inside the group's network. */
      target: v.union([v.string(), portNumber]),
    }),
  ),
});
export type Frontend = Data<typeof frontendSchema>;

/** What a task's environment says about a frontend. */
export const frontendLinkSchema = v.object({
  name: v.string(),
  address: v.string(),
  ports: v.array(v.object({ name: v.string(), protocol: protocolSchema, port: portNumber })),
});
export type FrontendLink = Data<typeof frontendLinkSchema>;

/** Where connections to one port of a frontend go. With no endpoints they are refused. */
export const routeSchema = v.object({
  address: v.pipe(v.string(), v.ipv4()),
  protocol: protocolSchema,
  port: portNumber,
  endpoints: v.array(v.object({ address: v.pipe(v.string(), v.ipv4()), port: portNumber })),
});
export type Route = Data<typeof routeSchema>;
