import { PYTHON_FOLDER } from '../../side/index.ts';

/** Python source that binds one name from a module of twinrun_prove. */
export function program(entry: string, name: string): string {
  const binding = `from twinrun_prove.${entry} import ${name}\n`;
  // A plugin runs beside the probe, which has the package. Anything else runs on this machine.
  return name === 'Plugin' ? binding : `import sys\nsys.path.append(${JSON.stringify(PYTHON_FOLDER)})\n${binding}`;
}
