import type { Host } from '../machines/host.ts';
import type { Machine } from '../machines/machine.ts';
import type { Simulation } from '../simulation.ts';
import type { Cast, Deed, Repertoire } from './step.ts';

/** Every fault ends by itself. */
export const faults: Repertoire = {
  'server crash': [4, crashServer],
  'server write fails': [3, failWrite],
  'server disk is slow': [2, slowDisk],
  'server clock jumps': [2, jumpServerClock],
  'agent crash': [5, (cast) => strike(cast, 'the agent dies', (host, downMs) => host.crash(downMs))],
  'host reboot': [4, (cast) => strike(cast, 'the power fails', (host, downMs) => host.reboot(downMs))],
  'task dies': [4, killTask],
  'node clock jumps': [2, jumpNodeClock],
  partition: [5, (cast) => onUplink(cast, 'nothing passes', 'cutUntilMs')],
  'slow network': [2, (cast) => onUplink(cast, 'frames come seconds late', 'slowUntilMs')],
  'repeating network': [3, (cast) => onUplink(cast, 'frames are repeated', 'repeatsUntilMs')],
  'connection forgotten': [
    2,
    (cast) => onHost(cast, 'its connection goes silent', (host) => host.uplink.dropSilently()),
  ],
  'frame lost': [3, loseFrame],
};

/** On both sides of the 30 s after which a node is down. */
const outagesMs = [100, 3000, 15_000, 35_000, 70_000];
const jumpsMs = [-600_000, -45_000, -3000, 3000, 45_000, 86_400_000];

function onHost({ random, nodes }: Cast, words: string, act: (host: Host, simulation: Simulation) => unknown): Deed {
  const name = random.pick(nodes);
  return {
    words: `on ${name}, ${words}`,
    perform: (simulation) => {
      const host = simulation.hosts.get(name);
      return host ? act(host, simulation) : false;
    },
  };
}

/** Half of all crashes wait for the machine to be busy, since chance alone would seldom find it so. */
function drawMoment({ random }: Cast): { words: string; at(machine: Machine, blow: () => void): void } {
  if (random.chance(50)) return { words: '', at: (_, blow) => blow() };
  const callsLeft = random.pick([0, 0, 1, 2, 3, 5, 8, 13]);
  return {
    words: `, ${callsLeft} writes or engine calls from now`,
    at: (machine, blow) => Object.assign(machine, { fuse: { callsLeft, blow } }),
  };
}

function strike(cast: Cast, words: string, act: (host: Host, downMs: number) => void): Deed {
  const [downMs, moment] = [cast.random.pick(outagesMs), drawMoment(cast)];
  return onHost(cast, `${words} for ${downMs / 1000} s${moment.words}`, (host) =>
    moment.at(host, () => act(host, downMs)),
  );
}

function crashServer(cast: Cast): Deed {
  const [downMs, isPowerCut, moment] = [cast.random.pick(outagesMs), cast.random.chance(40), drawMoment(cast)];
  return {
    words: `the server ${isPowerCut ? 'loses power' : 'dies'} for ${downMs / 1000} s${moment.words}`,
    perform: ({ server }) => moment.at(server, () => (isPowerCut ? server.cutPower(downMs) : server.crash(downMs))),
  };
}

function failWrite({ random }: Cast): Deed {
  const nextFault = random.pick(['refused', 'unknown, and lost', 'unknown, but stored']);
  return {
    words: `the outcome of the server's next write is ${nextFault}`,
    perform: ({ server }) => Object.assign(server.disk, { nextFault }),
  };
}

function slowDisk({ random }: Cast): Deed {
  const durationMs = random.pick([3000, 15_000]);
  return {
    words: `the server's disk is slow for ${durationMs / 1000} s`,
    perform: (simulation) => Object.assign(simulation.server.disk, { slowUntilMs: simulation.faultFor(durationMs) }),
  };
}

function onUplink(cast: Cast, words: string, until: 'cutUntilMs' | 'slowUntilMs' | 'repeatsUntilMs'): Deed {
  const durationMs = cast.random.pick(outagesMs.slice(1));
  return onHost(cast, `${words} for ${durationMs / 1000} s`, ({ uplink }, simulation) => {
    uplink[until] = simulation.faultFor(durationMs);
  });
}

function loseFrame(cast: Cast): Deed {
  const framesUntilLoss = cast.random.between(0, 6);
  return onHost(cast, `a frame is lost after ${framesUntilLoss} more`, ({ uplink }) =>
    Object.assign(uplink, { framesUntilLoss }),
  );
}

function killTask(cast: Cast): Deed {
  const which = cast.random.between(0, 11);
  return onHost(cast, 'a task dies', ({ engine }, { rollouts }) => {
    const running = engine.running();
    const victim = running[which % running.length];
    if (!victim) return false;
    rollouts.disturb();
    return engine.exit(victim.ref.allocationId);
  });
}

function describeJump(jumpMs: number): string {
  return `clock jumps ${Math.abs(jumpMs) / 1000} s ${jumpMs < 0 ? 'back' : 'ahead'}`;
}

function jumpNodeClock(cast: Cast): Deed {
  const jumpMs = cast.random.pick(jumpsMs);
  return onHost(cast, `the ${describeJump(jumpMs)}`, (host) => {
    host.wallOffsetMs += jumpMs;
  });
}

function jumpServerClock({ random }: Cast): Deed {
  const jumpMs = random.pick(jumpsMs);
  return {
    words: `the server's ${describeJump(jumpMs)}`,
    perform: (simulation) => {
      simulation.server.wallOffsetMs += jumpMs;
      if (jumpMs > 0) simulation.server.areAlarmsLate = true;
      else simulation.setBackMs -= jumpMs;
    },
  };
}
