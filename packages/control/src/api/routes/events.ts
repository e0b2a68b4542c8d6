import { RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import { eventTopics, type WireEvents } from '@roost/shared/wire/event';
import { type Event, eventsOf } from '../../events/events.ts';
import { visibleTo } from '../job-secrets.ts';
import { relay } from '../relay.ts';
import type { Call, Reply, Route } from '../route.ts';
import { beginWaiting } from '../waiting.ts';

export const eventRoutes: readonly Route[] = [
  {
    method: 'GET',
    path: '/v1/event/stream',
    access: 'read-services',
    summary: 'Stream changes as they happen',
    handle: stream,
  },
];

const heartbeat = lineOf({});
/** A rollout on a fleet is one commit, and must not become one line of many megabytes. */
const eventsPerLine = 200;

async function stream(call: Call): Promise<Reply> {
  const { cluster, watcher, query } = call;
  const isWanted = filterOf(call);
  const fromIndex = query.count('index');
  const hasPayloads = query.flag('payload') ?? true;
  call.whenOver(beginWaiting('event streams'));
  async function* lines(signal: AbortSignal): AsyncIterable<Uint8Array> {
    const commits = watcher.recent.follow(fromIndex, signal);
    yield heartbeat;
    for await (const { index: Index, changes } of commits) {
      for (let at = 0; at < changes.length; at += eventsPerLine) {
        const Events = await cluster.read((world) =>
          changes
            .slice(at, at + eventsPerLine)
            .flatMap((change) => eventsOf(world, change))
            .filter(isWanted)
            .map(({ describe, ...event }) => ({
              ...event,
              Index,
              Payload: hasPayloads ? { [event.Topic]: visibleTo(call.caller, describe()) } : {},
            })),
        );
        if (Events.length > 0) yield lineOf({ Index, Events });
      }
    }
  }
  const body = await relay(call, lines, { frame: (line) => line, heartbeat });
  return { kind: 'stream', body, contentType: 'application/json' };
}

function filterOf({ request, query, caller }: Call): (event: Event) => boolean {
  const namespace = query.text('namespace') ?? 'default';
  const topics = new URL(request.url).searchParams.getAll('topic').map((text) => {
    const [topic = '', key = '*'] = text.split(/:(.+)/s);
    if (topic === '*' || eventTopics.some((known) => known === topic)) return { topic, key };
    throw new RoostError('invalid', `There is no event topic ${JSON.stringify(topic.slice(0, 64))}.`, {
      hint: didYouMean(topic, eventTopics) ?? `The topics are: ${eventTopics.join(', ')}.`,
    });
  });
  const isInScope = ({ Namespace, Topic }: Event): boolean =>
    (Namespace === '' || namespace === '*' || namespace === Namespace) &&
    caller.may(Topic === 'Service' ? 'read-services' : 'read', Namespace || undefined);
  const isOnTopic = ({ Topic, Key, FilterKeys }: Event): boolean =>
    topics.length === 0 ||
    topics.some(
      ({ topic, key }) =>
        (topic === '*' || topic === Topic) && (key === '*' || key === Key || FilterKeys.includes(key)),
    );
  return (event) => isInScope(event) && isOnTopic(event);
}

function lineOf(events: WireEvents): Uint8Array {
  return Buffer.from(`${JSON.stringify(events)}\n`);
}
