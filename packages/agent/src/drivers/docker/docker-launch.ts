import type { DockerConfig } from '@roost/shared/driver-config';
import type { Launch } from '../driver.ts';

export type DockerLaunch = Launch<DockerConfig>;
