import { FirnError } from '../../runtime/core/errors.ts';

export class MemoryArchive {
  files = new Map();

  constructor(clock) {
    this.clock = clock;
  }

  async create(name, content, metadata) {
    if (!this.files.has(name))
      this.files.set(name, {
        name,
        metadata,
        text: [content].flat().join(''),
        createdAt: this.clock.now(),
      });
    return this.files.get(name);
  }

  async list(prefix) {
    return [...this.files.keys()]
      .filter((name) => name.startsWith(prefix))
      .sort()
      .map((name) => this.files.get(name));
  }

  async read(name) {
    if (!this.files.has(name)) throw new FirnError('not-found', `${name} is gone`, '');
    return this.files.get(name).text;
  }

  async delete(name) {
    this.files.delete(name);
  }
}
