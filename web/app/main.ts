import "../elements/index.ts";
import { savedModels } from "../elements/state/saved-models.ts";
import { AppElement } from "./app-element.ts";
import { chatPrompts } from "./chat/prompts.ts";
import { readSite } from "./device/site.ts";
import { startOffline } from "./offline/start.ts";
import { Page } from "./page.ts";

const [site] = await Promise.all([readSite(), startOffline(), savedModels.refresh()]);
const app = new AppElement();
app.page = new Page(site);
document.body.append(app);
chatPrompts.follow();
