import { type Config, SECOND } from '../../config/index.ts';
import { git, type Project } from '../../project/index.ts';

/** What `pip install -e .` commonly leaves among the source: a version, extension modules, messages and metadata. */
const BUILT = /(?:^|\/)(?:_*(?:scm_)?version_*\.py|[^/]+\.(?:so|dylib|mo|egg-info\/)|[^/]+_pb2(?:_grpc)?\.py)$/;

/**
 * The ignored files that a second process needs, since nothing builds the project there. No patch could supply them.
 * There are none if `names` choose another machine, where they may not fit.
 */
export async function builtFiles(project: Project, { hosts }: Config, names: string[]): Promise<string[]> {
  const isPlainProcess = (name: string) => {
    const host = hosts.find((each) => each.name === name);
    return host ? host.route.kind === 'process' && !host.setup : name === SECOND;
  };
  if (!(names.length > 0 ? names : hosts.map(({ name }) => name)).every(isPlainProcess)) return [];
  const ignored = await git(project, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--directory']);
  return ignored.split('\0').filter((path) => BUILT.test(path));
}
