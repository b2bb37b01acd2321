// Turn what was dropped or chosen into a list of { path, file }, without hidden files.
// The `file` is null if the browser may not open it.

export function chosenFiles(input) {
  const files = [...input.files].map((file) => ({
    path: file.webkitRelativePath || file.name,
    file,
  }));
  return visible(files);
}

export async function droppedFiles(transfer) {
  // The browser empties the transfer at the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    const file = item.getAsFile();
    return entry?.isDirectory ? filesUnder(entry) : [{ path: file.name, file }];
  });
  return visible((await Promise.all(found)).flat());
}

function foldersOf(path) {
  return path.split("/").slice(0, -1);
}

// The different names of the folders at one depth, sorted.
function foldersAt(files, depth) {
  const names = files.map(({ path }) => foldersOf(path)[depth]).filter(Boolean);
  return [...new Set(names)].sort();
}

export const topFolders = (files) => foldersAt(files, 0);
export const innerFolders = (files) => foldersAt(files, 1);

// The folders into which the files first branch.
export function siblingFolders(files, depth = 0) {
  const names = foldersAt(files, depth);
  const allInOne = names.length === 1 && files.every(({ path }) => foldersOf(path).length > depth);
  return allInOne ? siblingFolders(files, depth + 1) : names;
}

// Take away each top folder that holds other folders.
export function unwrapped(files) {
  const wrappers = topFolders(files.filter(({ path }) => foldersOf(path).length > 1));
  return files.map(({ path, file }) => ({
    path: wrappers.includes(foldersOf(path)[0]) ? path.replace(/^[^/]*\//, "") : path,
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
  // Each batch holds only the next hundred entries or so.
  const nextBatch = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await nextBatch(); batch.length > 0; batch = await nextBatch()) {
    const found = await Promise.all(batch.map(filesUnder));
    files.push(...found.flat());
  }
  if (visible(files).length > 0) return files;
  // A path that ends in a slash stands for an empty folder, which may be a person who lacks clips.
  return [{ path: `${entry.fullPath.slice(1)}/`, file: new Blob() }];
}

function visible(files) {
  return files.filter(({ path }) => !path.split("/").some((part) => part.startsWith(".")));
}
