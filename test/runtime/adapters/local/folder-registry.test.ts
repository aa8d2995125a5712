import { expect, test } from 'vitest';
import { FolderRegistry } from '../../../../runtime/adapters/local/history/folder-registry.ts';
import { Project } from '../../../support/folder.ts';

test('a folder gives a schema by its id, with what it refers to', async () => {
  const project = new Project();
  const registry = new FolderRegistry(project.path('schemas'));
  await expect(registry.schema(7)).rejects.toThrow('there is no folder');

  project.write('schemas/7.proto', '\ufeffimport "shop/money.proto";');
  project.write('schemas/7/shop/money.proto', 'message Money {}');
  expect(await registry.schema(7)).toEqual({
    type: 'PROTOBUF',
    text: 'import "shop/money.proto";',
    references: [{ name: 'shop/money.proto', text: 'message Money {}' }],
  });
  expect(await registry.schema(8)).toBeUndefined();

  project.write('schemas/7.avsc', '"int"');
  await expect(registry.schema(7)).rejects.toThrow('7.avsc and 7.proto have one id');
});

test("a JSON Schema's reference needs no extension", async () => {
  const project = new Project();
  project.write('schemas/7.json', '{"$ref":"shop/Customer"}');
  project.write('schemas/7/shop/Customer', '{}');
  project.write('schemas/7/.DS_Store', '');
  const schema = await new FolderRegistry(project.path('schemas')).schema(7);
  expect(schema.references).toEqual([{ name: 'shop/Customer', text: '{}' }]);
});
