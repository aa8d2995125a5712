import { settingPaused } from './pause.ts';

export default settingPaused(false);
