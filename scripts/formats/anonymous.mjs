import os from 'node:os';

// Loaded into the recorded processes, so that what they store says nothing of the machine.
const [cpu] = os.cpus();
Object.assign(os, { hostname: () => 'fixture', release: () => '6.0.0', cpus: () => [{ ...cpu, model: 'Fixture' }] });
