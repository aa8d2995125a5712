import { stringify } from 'yaml';
import { checkConfig } from '../../model/config/check.ts';
import { syncs } from '../../model/kinds/sync/settings.ts';
import { BASE } from './config.ts';
import { Project } from './folder.ts';

export const syncConfig = (sync = {}) => ({
  ...BASE,
  sync: [{ name: 'contacts', source: 'acme-crm.crm.contacts', ...sync }],
});

export const syncWith = (sync = {}) => syncs(checkConfig(syncConfig(sync)))[0];

const address = (status, city) => ({ status, city });
export const CONTACTS = [
  { id: '1', name: 'Ada', addresses: [address('current', 'Leeds'), address('previous', 'York')] },
  { id: '2', name: 'Bo', addresses: [address('current', 'Bath')] },
  { id: '3', name: 'Cy', addresses: [] },
];

/** A user's folder with the one sync contacts. */
export class SyncProject extends Project {
  constructor(sync = {}) {
    super();
    this.dataset = this.path('bigquery/acme-crm/crm');
    this.configure(sync);
  }

  configure(sync = {}) {
    this.write('firn.yaml', stringify(syncConfig(sync)));
  }

  rows(columns = '*') {
    return this.query(`SELECT ${columns} FROM contacts ORDER BY ALL`);
  }

  async columns() {
    return (await this.query('DESCRIBE contacts')).map(([name, type]) => `${name} ${type}`);
  }

  async problem() {
    const [{ message, remedy }] = (await this.run()).problems;
    return `${message} | ${remedy}`;
  }
}
