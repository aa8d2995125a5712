import type { Field } from '../ports/source.ts';

/** Dotted paths of fields to leave out. BigQuery's names are the same in any case. */
export class Exclusion {
  readonly #paths: readonly (readonly string[])[];

  constructor(paths: readonly (readonly string[])[]) {
    this.#paths = paths;
  }

  static of(dotted: readonly string[]): Exclusion {
    return new Exclusion(dotted.map((path) => path.split('.')));
  }

  get isEmpty(): boolean {
    return this.#paths.length === 0;
  }

  /** Whether the field that `within` narrowed this to is left out whole. */
  get isTotal(): boolean {
    return this.#paths.some((path) => path.length === 0);
  }

  within(name: string): Exclusion {
    const matching = this.#paths.filter(([first]) => first?.toLowerCase() === name.toLowerCase());
    return new Exclusion(matching.map((path) => path.slice(1)));
  }

  /** In a list of `{key, value}`, such as event_params, any other name stands for a key. */
  get keys(): string[] {
    return this.#paths.flatMap(([name, ...rest]) =>
      name !== undefined && rest.length === 0 && !/^(key|value)$/i.test(name) ? [name] : [],
    );
  }

  /** Whether it takes anything out of a record with these fields. */
  touches(fields: readonly Field[]): boolean {
    return fields.some((field) => {
      const inner = this.within(field.name);
      return (
        inner.isTotal || (isKeyed(field) && inner.keys.length > 0) || inner.touches(field.fields)
      );
    });
  }
}

export const isKeyed = ({ repeated, fields }: Field): boolean =>
  repeated && fields.some(({ name }) => name === 'key');

/** In the user tables `key` is a slot, and the property's name is beside its value. */
export const KEY_PATHS = [['key'], ['value', 'user_property_name']] as const;

export const keyPaths = ({ fields }: Field) =>
  KEY_PATHS.filter(([outer, inner]) =>
    fields.some(
      (it) => it.name === outer && (!inner || it.fields.some(({ name }) => name === inner)),
    ),
  );
