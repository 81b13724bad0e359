R"c(
#ifdef NNCV_MAIN
#include <stdio.h>

static bool nn_transfer(const char *path, bool reads, void *data, size_t size) {
  FILE *file = fopen(path, reads ? "rb" : "wb");
  if (!file) {
    perror(path);
    return false;
  }
  const bool is_whole = reads ? fread(data, 1, size, file) == size && fgetc(file) == EOF : fwrite(data, 1, size, file) == size;
  if (fclose(file) == 0 && is_whole) return true;
  fprintf(stderr, reads ? "%s must hold %lu bytes\n" : "%s cannot take %lu bytes\n", path, (unsigned long)size);
  return false;
}

/* Takes a raw file for each input, then one for each output. */
int main(int count, char **paths) {
nn_BUFFERS
  if (count != nn_COUNT) {
    fprintf(stderr, "usage: %s%s\n", paths[0], nn_USAGE);
    return 2;
  }
nn_READS
  if (nn_run(nn_ARGUMENTS) != 0) {
    fprintf(stderr, "an index is out of range, or an integer is divided by 0\n");
    return 1;
  }
nn_WRITES
  return 0;
}
#endif
)c"
