/* test_present_table.c opens this while it runs. */
int late_table[64];
#pragma omp declare target(late_table)

int late_exchange(int device, int value);

/* Of the device's last element. */
int late_exchange(int device, int value)
{
#pragma omp target map(tofrom : value) device(device)
    {
        const int before = late_table[63];
        late_table[63] = value;
        value = before;
    }
    return value;
}
