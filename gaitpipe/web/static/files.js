// Turn what was dropped or chosen into a list of { path, file }, without hidden files.
// The `file` is null if the browser may not open it.

export function chosenFiles(input) {
  return visible([...input.files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));
}

export async function droppedFiles(transfer) {
  // The browser empties the transfer at the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesUnder(entry) : [{ path: file.name, file }];
  });
  return visible((await Promise.all(found)).flat());
}

const folders = (path) => path.split("/").slice(0, -1);
const foldersAt = (files, depth) => [...new Set(files.map(({ path }) => folders(path)[depth]))].filter(Boolean).sort();

export const topFolders = (files) => foldersAt(files, 0);
export const innerFolders = (files) => foldersAt(files, 1);

// The folders into which the files first branch.
export function siblingFolders(files, depth = 0) {
  const names = foldersAt(files, depth);
  const allInOne = names.length === 1 && files.every(({ path }) => folders(path).length > depth);
  return allInOne ? siblingFolders(files, depth + 1) : names;
}

// Take away each top folder that holds other folders.
export function unwrapped(files) {
  const wrappers = topFolders(files.filter(({ path }) => folders(path).length > 1));
  return files.map(({ path, file }) => ({
    path: wrappers.includes(folders(path)[0]) ? path.replace(/^[^/]*\//, "") : path,
    file,
  }));
}

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve) => entry.file(resolve, () => resolve(null)));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = entry.createReader();
  const files = [];
  // Each call gives only the next hundred or so.
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    files.push(...(await Promise.all(batch.map(filesUnder))).flat());
  }
  // A path that ends in a slash stands for an empty folder, which may be a person who lacks clips.
  return visible(files).length ? files : [{ path: `${entry.fullPath.slice(1)}/`, file: new Blob() }];
}

function visible(files) {
  return files.filter(({ path }) => !path.split("/").some((part) => part.startsWith(".")));
}
