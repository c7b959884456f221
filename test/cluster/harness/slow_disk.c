/* Preloaded into a server: a flush takes the milliseconds written in SLOW_DISK_FILE, and no disk.
 */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

int
fdatasync(int descriptor)
{
	FILE *file = fopen(getenv("SLOW_DISK_FILE"), "r");
	char text[16] = "";
	int left;

	if (file == NULL || fgets(text, sizeof(text), file) == NULL || fclose(file) != 0)
		abort();
	/* In slices, because a signal ends one early. */
	for (left = (int) strtol(text, NULL, 10); left > 0; left -= 10)
		poll(NULL, 0, left < 10 ? left : 10);
	return 0;
}

int
fsync(int descriptor)
{
	return 0;
}
