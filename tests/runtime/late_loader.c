/* Opens the Ferry that its first argument names, and prints where a first allocation goes. With a
   second argument it has already asked libgomp for devices. */
#include <dlfcn.h>
#include <ferry.h>
#include <omp.h>
#include <stdio.h>

#define CALL(name) ((__typeof__(&(name)))dlsym(library, #name))

int main(int argc, char **argv)
{
    if (argc > 2)
        printf("libgomp has %d devices\n", omp_get_num_devices());
    void *const library = dlopen(argv[1], RTLD_NOW);
    if (!library)
        return puts(dlerror());
    const int device = CALL(ferry_default_device)();
    void *memory = NULL;
    int number = 0;
    if (CALL(ferry_alloc)(device, FERRY_MEM_DEVICE, 1, &memory) == FERRY_OK)
        printf("allocated on device %d\n", device);
    else
        puts(CALL(ferry_last_error)());
    if (CALL(ferry_device_count)(&number) != FERRY_OK)
        puts(CALL(ferry_last_error)());
    if (CALL(ferry_device_for_rank)(&number) != FERRY_OK)
        puts(CALL(ferry_last_error)());
    return CALL(ferry_free)(memory);
}
