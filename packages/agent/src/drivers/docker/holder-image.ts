import { RoostError } from '@roost/shared/errors';

/** Raise the tag whenever the program changes, since hosts keep the image. */
export const holderImage = { repo: 'localhost/roost-network', tag: '1' } as const;
export const holderImageName = `${holderImage.repo}:${holderImage.tag}`;
export const holderProgramName = 'hold';

/** The image's whole file system, as a tar archive for the engine to import. */
export function holderArchive(architecture: string): Buffer {
  const program = holderProgram(architecture);
  const endOfArchive = Buffer.alloc(2 * tarBlockBytes);
  return Buffer.concat([tarHeader(program.length), Buffer.concat([program], tarBlockBytes), endOfArchive]);
}

/**
 * A static Linux program that blocks SIGINT and SIGTERM, sleeps until one of them comes, and exits with 0. The first
 * process of a container has to ask for signals like this, or it gets none.
 */
function holderProgram(architecture: string): Buffer {
  if (architecture === 'amd64') return elfExecutable(62, Buffer.from(amd64Code.join(''), 'hex'));
  if (architecture === 'arm64') return elfExecutable(183, Buffer.from(arm64Code.join(''), 'hex').swap32());
  throw new RoostError('unsupported', `Tasks can share a network on amd64 and arm64, and this is ${architecture}.`, {
    hint: 'Keep the job off this node with a constraint on cpu.arch.',
  });
}

const amd64Code = [
  '6802400000', // push 0x4002          the set of SIGINT and SIGTERM
  '31ff', // xor edi, edi               SIG_BLOCK
  '4889e6', // mov rsi, rsp
  '31d2', // xor edx, edx
  '41ba08000000', // mov r10d, 8        the size of the set
  'b80e000000', // mov eax, 14          rt_sigprocmask
  '0f05', // syscall
  '4889e7', // wait: mov rdi, rsp
  '31f6', // xor esi, esi
  'b880000000', // mov eax, 128         rt_sigtimedwait, with no timeout
  '0f05', // syscall
  '85c0', // test eax, eax
  '78f0', // js wait                    interrupted, as by a pause
  '31ff', // xor edi, edi
  'b83c000000', // mov eax, 60          exit
  '0f05', // syscall
];

const arm64Code = [
  'd2880040', // mov x0, 0x4002         the set of SIGINT and SIGTERM
  'f81f0fe0', // str x0, [sp, -16]!
  'd2800000', // mov x0, 0              SIG_BLOCK
  '910003e1', // mov x1, sp
  'd2800002', // mov x2, 0
  'd2800103', // mov x3, 8              the size of the set
  'd28010e8', // mov x8, 135            rt_sigprocmask
  'd4000001', // svc 0
  '910003e0', // wait: mov x0, sp
  'd2800001', // mov x1, 0
  'd2801128', // mov x8, 137            rt_sigtimedwait, with no timeout
  'd4000001', // svc 0
  'b7ffff80', // tbnz x0, 63, wait      interrupted, as by a pause
  'd2800000', // mov x0, 0
  'd2800ba8', // mov x8, 93             exit
  'd4000001', // svc 0
];

const elfHeaderBytes = 64;
const segmentHeaderBytes = 56;
const loadAddress = 0x40_0000;

/** One segment maps the whole file, and the code follows the two headers. */
function elfExecutable(machine: number, code: Buffer): Buffer {
  const codeOffset = elfHeaderBytes + segmentHeaderBytes;
  const file = Buffer.concat([Buffer.alloc(codeOffset), code]);
  file.write('\x7fELF\x02\x01\x01', 'latin1'); // 64 bits, little-endian, version 1
  file.writeUInt16LE(2, 16); // e_type: an executable
  file.writeUInt16LE(machine, 18);
  file.writeUInt32LE(1, 20); // e_version
  file.writeUInt32LE(loadAddress + codeOffset, 24); // e_entry
  file.writeUInt32LE(elfHeaderBytes, 32); // e_phoff
  file.writeUInt16LE(elfHeaderBytes, 52); // e_ehsize
  file.writeUInt16LE(segmentHeaderBytes, 54); // e_phentsize
  file.writeUInt16LE(1, 56); // e_phnum

  const segment = file.subarray(elfHeaderBytes);
  segment.writeUInt32LE(1, 0); // p_type: load
  segment.writeUInt32LE(5, 4); // p_flags: read and execute
  segment.writeUInt32LE(loadAddress, 16); // p_vaddr
  segment.writeUInt32LE(file.length, 32); // p_filesz
  segment.writeUInt32LE(file.length, 40); // p_memsz
  segment.writeUInt32LE(0x1_0000, 48); // p_align: the largest page that arm64 has
  return file;
}

const tarBlockBytes = 512;

function tarHeader(sizeBytes: number): Buffer {
  const header = Buffer.alloc(tarBlockBytes);
  const writeOctal = (value: number, offset: number, digits: number): number =>
    header.write(`${value.toString(8).padStart(digits, '0')}\0`, offset);
  header.write(holderProgramName);
  writeOctal(0o555, 100, 7); // mode
  writeOctal(sizeBytes, 124, 11);
  header.write('0', 156); // a plain file
  header.write('ustar\x0000', 257);
  // The checksum counts its own field as spaces.
  header.fill(' ', 148, 156);
  const checksum = header.reduce((sum, byte) => sum + byte, 0);
  writeOctal(checksum, 148, 6);
  return header;
}
