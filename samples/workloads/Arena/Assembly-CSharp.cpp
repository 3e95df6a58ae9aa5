// Written for this sample in the shape of IL2CPP's output. No Unity tool made it.
#include "il2cpp-codegen.h"

struct Enemy_t831A48BBE087EB088F32796E7E24249F6BF924F8 : RuntimeObject { int ___health; int ___armor; };
struct Hit_tA8C9DFE3E49CDFF894FB8A006DEBBD8A1F230D94 : RuntimeObject { int ___damage; };
struct List_1_t50938D26036CC1AB20754609FC6DF9FD03D2313E : RuntimeObject { RuntimeObject* ____items[64]; int ____size; };
struct Action_1_t1831F07094C26641428149E93845FDD2EB321901 : RuntimeObject { void (*___targets[4])(int); int ___count; };
struct Battle_t604D42FD54A103ABEF6AE316A311312B33D2D273 : RuntimeObject { Enemy_t831A48BBE087EB088F32796E7E24249F6BF924F8* ___enemies[16]; List_1_t50938D26036CC1AB20754609FC6DF9FD03D2313E* ___hits; Action_1_t1831F07094C26641428149E93845FDD2EB321901* ___onHit; };

RuntimeClass* Hit_il2cpp_TypeInfo_var;
RuntimeClass* Rules_il2cpp_TypeInfo_var;
const MethodInfo* List_1_Add_RuntimeMethod_var;

IL2CPP_EXTERN_C IL2CPP_NO_INLINE int Enemy_get_Health_m041E1E207055840863F8897E50FF07F758209541 (Enemy_t831A48BBE087EB088F32796E7E24249F6BF924F8* __this, const MethodInfo* method)
{
	//<source_info:Assets/Enemy.cs:6>
	return __this->___health;
}
IL2CPP_EXTERN_C IL2CPP_NO_INLINE int Hit_get_Damage_m0F13E9B50F2A12517B69A3040410864D8F1E4777 (Hit_tA8C9DFE3E49CDFF894FB8A006DEBBD8A1F230D94* __this, const MethodInfo* method)
{
	//<source_info:Assets/Hit.cs:5>
	return __this->___damage;
}
IL2CPP_FORCE_INLINE int Rules_Absorb_m4AAB5BCCC488852D5B6CBD673DF808F2901FD5B2_inline (int ___0_damage, int ___1_armor)
{
	//<source_info:Assets/Rules.cs:9>
	return ___0_damage * 100 / (100 + ___1_armor);
}
// System.Int32 Arena.Enemy::TakeDamage(System.Int32)
IL2CPP_EXTERN_C IL2CPP_NO_INLINE int Enemy_TakeDamage_m2F06FB3BE3325330753D69E7A2225D4B1961424A (Enemy_t831A48BBE087EB088F32796E7E24249F6BF924F8* __this, int ___0_damage, const MethodInfo* method)
{
	//<source_info:Assets/Enemy.cs:11>
	il2cpp_codegen_runtime_class_init_inline(Rules_il2cpp_TypeInfo_var);
	int L_0 = Rules_Absorb_m4AAB5BCCC488852D5B6CBD673DF808F2901FD5B2_inline(___0_damage, __this->___armor);
	//<source_info:Assets/Enemy.cs:12>
	__this->___health -= L_0;
	return L_0;
}
IL2CPP_EXTERN_C IL2CPP_NO_INLINE void List_1_Add_mEE63B69FB300ABB0527A4A927C15367065A7CE5E_gshared (List_1_t50938D26036CC1AB20754609FC6DF9FD03D2313E* __this, RuntimeObject* ___0_item, const MethodInfo* method)
{
	if (___0_item->klass != il2cpp_rgctx_data(method, 1))
		return;
	int L_0 = __this->____size++ & 63;
	__this->____items[L_0] = ___0_item;
	Il2CppCodeGenWriteBarrier((void**)&__this->____items[L_0]);
}
IL2CPP_EXTERN_C IL2CPP_NO_INLINE void Action_1_Invoke_mD86B1D889D174ABCA84CF5085F9616263232D815_Multicast (Action_1_t1831F07094C26641428149E93845FDD2EB321901* __this, int ___0_obj)
{
	for (int i = 0; i < __this->___count; i++)
		__this->___targets[i](___0_obj);
}
IL2CPP_EXTERN_C IL2CPP_NO_INLINE int Battle_Tick_mC306ED9E51C7F960841C86E52C8993DFA44E3257 (Battle_t604D42FD54A103ABEF6AE316A311312B33D2D273* __this, int ___0_damage, const MethodInfo* method)
{
	int V_0 = 0;
	//<source_info:Assets/Battle.cs:21>
	for (int V_1 = 0; V_1 < 16; V_1++)
	{
		Enemy_t831A48BBE087EB088F32796E7E24249F6BF924F8* L_0 = __this->___enemies[V_1];
		//<source_info:Assets/Battle.cs:23>
		NullCheck(L_0);
		int L_1 = VirtualFuncInvoker1<int, int>::Invoke(4, L_0, ___0_damage);
		//<source_info:Assets/Battle.cs:24>
		Hit_tA8C9DFE3E49CDFF894FB8A006DEBBD8A1F230D94* L_2 = (Hit_tA8C9DFE3E49CDFF894FB8A006DEBBD8A1F230D94*)il2cpp_codegen_object_new(Hit_il2cpp_TypeInfo_var);
		L_2->___damage = L_1;
		List_1_Add_mEE63B69FB300ABB0527A4A927C15367065A7CE5E_gshared(__this->___hits, L_2, List_1_Add_RuntimeMethod_var);
		//<source_info:Assets/Battle.cs:25>
		Action_1_Invoke_mD86B1D889D174ABCA84CF5085F9616263232D815_Multicast(__this->___onHit, Hit_get_Damage_m0F13E9B50F2A12517B69A3040410864D8F1E4777(L_2, 0));
		//<source_info:Assets/Battle.cs:26>
		V_0 += Enemy_get_Health_m041E1E207055840863F8897E50FF07F758209541(L_0, 0);
	}
	//<source_info:Assets/Battle.cs:28>
	return V_0;
}

extern "C" __declspec(dllexport) int il2cpp_runtime_invoke(Battle_t604D42FD54A103ABEF6AE316A311312B33D2D273* battle)
{
	battle->klass->vtable[4].methodPtr = (void (*)())Enemy_TakeDamage_m2F06FB3BE3325330753D69E7A2225D4B1961424A;
	return Battle_Tick_mC306ED9E51C7F960841C86E52C8993DFA44E3257(battle, 7, 0) > 0;
}
