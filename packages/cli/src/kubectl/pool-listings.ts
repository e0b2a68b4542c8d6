import { RoostError } from '@roost/shared/errors';
import type { WireHostConfig, WireNodePool } from '@roost/shared/wire/pool';
import { formatTime } from '@roost/shared/words';
import { poolRoute, withoutAll } from '../pools/find.ts';
import { describePool, poolColumns, truth } from '../pools/views.ts';
import { entries } from './description-layout.ts';
import type { Item, Listing } from './listings.ts';
import { formatLabels, selectorObject } from './selector.ts';

export const poolListing: Listing = {
  route: '/node/pools',
  itemsOf: (pools: WireNodePool[]) => withoutAll(pools).map(poolItem),
};

export const hostConfigListing: Listing = {
  route: '/host-configs',
  itemsOf: (configs: WireHostConfig[]) => configs.map(hostConfigItem),
};

function poolItem(pool: WireNodePool): Item {
  return {
    kind: 'MachineConfigPool',
    name: pool.Name,
    labels: {},
    createTime: pool.CreateTimeMs * 1e6,
    columns: poolColumns(pool),
    wideColumns: { PAUSED: truth(pool.Paused), MAXUNAVAILABLE: pool.MaxUnavailable, TARGET: pool.Status.TargetConfig },
    wire: pool,
    toObject: () => poolObject(pool),
    describe: async (api) => describePool(await api.get(poolRoute(pool.Name, '/progress'))),
  };
}

function poolObject(pool: WireNodePool): object {
  const { Status, MaxUnavailable } = pool;
  const windows = pool.Windows.map((each) => ({ cron: each.Cron, duration: each.Duration, timeZone: each.TimeZone }));
  return {
    apiVersion: 'machineconfiguration.openshift.io/v1',
    kind: 'MachineConfigPool',
    metadata: { name: pool.Name, creationTimestamp: formatTime(pool.CreateTimeMs) },
    spec: {
      ...(pool.Description && { description: pool.Description }),
      ...(pool.ConfigSelector && { machineConfigSelector: selectorObject(pool.ConfigSelector) }),
      ...(pool.NodeSelector && { nodeSelector: selectorObject(pool.NodeSelector), parent: pool.Parent }),
      maxUnavailable: MaxUnavailable.endsWith('%') ? MaxUnavailable : Number(MaxUnavailable),
      paused: pool.Paused,
      allowDowntime: pool.AllowDowntime,
      stepTimeout: pool.StepTimeout,
      ...(windows.length > 0 && { windows }),
      ...(pool.After.length > 0 && { after: pool.After, soak: pool.Soak }),
    },
    status: {
      configuration: { name: Status.Config },
      conditions: (['Updated', 'Updating', 'Degraded'] as const).map((type) => ({ type, status: truth(Status[type]) })),
      machineCount: Status.MachineCount,
      readyMachineCount: Status.ReadyMachineCount,
      updatedMachineCount: Status.UpdatedMachineCount,
      degradedMachineCount: Status.DegradedMachineCount,
    },
  };
}

function hostConfigItem(config: WireHostConfig): Item {
  const { Name, Labels, Pools, Files, Units, Reboot, CreateTimeMs } = config;
  return {
    kind: 'MachineConfig',
    name: Name,
    labels: Labels,
    createTime: CreateTimeMs * 1e6,
    columns: { POOLS: Pools.join(','), FILES: Files.length, UNITS: Units.length, REBOOT: Reboot },
    wire: config,
    toObject(): never {
      throw new RoostError('unsupported', "The server does not give out a host config's content.", {
        hint: 'For its paths and units, use -json. For what would change on hosts: roost pool plan',
      });
    },
    describe: () =>
      entries({
        Name,
        CreationTimestamp: formatTime(CreateTimeMs),
        Labels: formatLabels(Labels),
        Pools: Pools.join(', '),
        Files: Files.join(', '),
        Units: Units.join(', '),
        Reboot,
      }),
  };
}
